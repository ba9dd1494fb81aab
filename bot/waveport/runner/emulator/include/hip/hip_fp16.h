#pragma once
using half = __half;
using half2 = __half2;
