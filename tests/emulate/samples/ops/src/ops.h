#pragma once

void sum_rows(const float* rows, float* sums, int count, int length);
void scale(float* values, float factor, int count);
