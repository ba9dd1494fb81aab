// The expected values are worked out from the PTX manual.
#define PTX(T, constraint, text, ...) [&] { T d; asm(text : constraint(d) : __VA_ARGS__); return d; }()
#define WORD(text, ...) PTX(unsigned, "=r", text, __VA_ARGS__)
#define REAL(text, ...) PTX(float, "=f", text, __VA_ARGS__)

KERNEL_CASE(ptx_on_bits, 1, 1) {
  const unsigned a = 0x8f00f0aa, b = 0x12345678;
  EXPECT(WORD("lop3.b32 %0, %1, %2, %3, 0xea;", "r"(a), "r"(b), "r"(1)) == ((a & b) | 1));
  EXPECT(WORD("lop3.b32 %0, %1, %2, %3, %4;\n", "r"(a), "n"(15), "n"(b), "n"(0xf0 ^ (0xcc & 0xaa))) == (a ^ 8));
  EXPECT(WORD("prmt.b32 %0, %1, %2, 0x7b10;", "r"(a), "r"(b)) == 0x12fff0aa);
  EXPECT(WORD("prmt.b32 %0, %1, %2, %3;", "r"(a), "r"(b), "r"(0xf834)) == 0x00ff8f78);
  EXPECT(WORD("bfe.u32 %0, %1, 4, 8;", "r"(a)) == 0x0a && WORD("bfe.s32 %0, %1, %2, 8;", "r"(a), "r"(28)) == -8u);
  EXPECT(WORD("bfi.b32 %0, %1, %2, 8, 4;", "r"(a), "r"(b)) == 0x12345a78);
  EXPECT(WORD("shl.b32 %0, %1, %2;", "r"(a), "r"(32)) == 0 && WORD("shr.s32 %0, %1, 40;", "r"(a)) == ~0u);
  EXPECT(WORD("shf.r.wrap.b32 %0, %1, %2, 36;", "r"(a), "r"(b)) == 0x88f00f0a);
  EXPECT(WORD("bfind.u32 %0, %1;", "r"(b)) == 28 && WORD("clz.b32 %0, %1;", "r"(0)) == 32);
  EXPECT(WORD("dp4a.s32.u32 %0, %1, %2, %3;", "r"(0xff02), "r"(0xff03), "r"(1)) == 1u + 6 - 255);
}

KERNEL_CASE(ptx_on_numbers, 1, 1) {
  EXPECT(WORD("mul.hi.u32 %0, %1, %2;", "r"(1u << 31), "r"(6)) == 3);
  EXPECT(PTX(long long, "=l", "mad.wide.s32 %0, %1, %2, %3;", "r"(-2), "r"(1 << 30), "l"(-1ll)) == -(1ll << 31) - 1);
  EXPECT(REAL("ex2.approx.ftz.f32 %0, %1;", "f"(3.0f)) == 8 && REAL("fma.rn.f32 %0, %1, 0f40000000, 1.0;", "f"(3.0f)) == 7);
  EXPECT(WORD("cvt.rni.sat.s8.f32 %0, %1;", "f"(-300.0f)) == -128u && WORD("cvt.rni.s32.f32 %0, %1;", "f"(2.5f)) == 2);
  EXPECT(WORD("cvt.rn.f16x2.f32 %0, %1, %2;", "f"(1.0f), "f"(-2.0f)) == 0x3c00c000);
  EXPECT(WORD("fma.rn.f16x2 %0, %1, %1, %2;", "r"(0x40003c00), "r"(0x3c003c00)) == 0x45004000);
  EXPECT(REAL("{ .reg .b16 low, high; mov.b32 {low, high}, %1; cvt.f32.f16 %0, high; }", "r"(0x40003c00)) == 2);
  EXPECT(WORD("{ .reg .pred p; setp.lt.s32 p, %1, 0; mov.u32 %0, 1; @p mov.u32 %0, 2; }", "r"(-5)) == 2);
  unsigned low = ~0u, high = 1;
  asm("add.cc.u32 %0, %0, %2; addc.u32 %1, %1, 0;" : "+r"(low), "+r"(high) : "r"(3));
  EXPECT(low == 2 && high == 2);
}

__device__ uint4 ptx_words[2];

KERNEL_CASE(ptx_on_memory, 1, 2) {
  unsigned own;
  asm volatile("mov.u32 %0, %%laneid;" : "=r"(own));
  asm volatile("st.global.cs.v2.u32 [%0 + 8], {%1, %2};" ::"l"(ptx_words + t), "r"(own), "r"(7) : "memory");
  asm volatile("red.release.gpu.global.add.u32 [%0], %1;" ::"l"(&ptx_words[t].w), "r"(1));
  asm volatile("bar.sync 0;");
  uint4 got;
  asm("ld.global.nc.v4.u32 {%0,%1,%2,%3}, [%4];" : "=r"(got.x), "=r"(got.y), "=r"(got.z), "=r"(got.w) : "l"(ptx_words + 1));
  EXPECT(got.z == 1 && got.w == 8);
}
