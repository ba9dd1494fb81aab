// Lanes must part and meet again as on a GPU. That rests on how this g++ lays code out, so it is
// tried before any result is trusted. Prints the shapes that went wrong.

using Lanes = unsigned long long;

__device__ Lanes lanes_where(bool (*holds)(int)) {
  Lanes lanes = 0;
  for (int lane = 0; lane < warpSize; ++lane) lanes |= Lanes(holds(lane)) << lane;
  return lanes;
}

__device__ void expect(Lanes active, Lanes expected, const char* shape) {
  if (active == expected) return;
  puts(shape);
  exit(1);
}

#define ACTIVE(shape, condition) \
  expect(__activemask(), lanes_where([](int lane) -> bool { return condition; }), shape)

__device__ void leave_early(int lane) {
  if (lane % 3) return;
  ACTIVE("early return", lane % 3 == 0);
}

__global__ void shapes() {
  const int lane = threadIdx.x;
  if (lane & 1) ACTIVE("if", lane & 1);
  else ACTIVE("else", !(lane & 1));
  leave_early(lane);
  ACTIVE("after a call", true);

  for (int pass = 0; pass < 3; ++pass) {
    ACTIVE("for", true);
    if (lane & 1) continue;
    ACTIVE("continue in for", !(lane & 1));
  }
  int pass = 0;
  while (pass++ < 3) {
    ACTIVE("while", true);
    if (lane & 2) continue;
    ACTIVE("continue in while", !(lane & 2));
  }
  for (pass = 0;;) {
    ACTIVE("endless loop", true);
    if (++pass == 3) break;
    if (lane & 1) continue;
    ACTIVE("continue in an endless loop", !(lane & 1));
  }
  for (pass = 0; pass < 2; ++pass) {
    if (pass && lane >= 5) break;
    if (pass) ACTIVE("break", lane < 5);
  }
  pass = 0;
  do {
    ACTIVE("do", true);
    leave_early(lane);
  } while (++pass < 3);

  switch (lane % 4) {
    case 0: ACTIVE("switch", lane % 4 == 0); break;
    case 1:
    case 2: ACTIVE("shared case", lane % 4 == 1 || lane % 4 == 2); break;
    default: ACTIVE("default", lane % 4 == 3);
  }
  ACTIVE("after a switch", true);

  __shared__ volatile int slots[warpSize];
  slots[lane] = lane;
  slots[lane] = slots[lane ^ 1];
  expect(slots[lane], lane ^ 1, "volatile lockstep");
}

int main() { shapes<<<1, warpSize>>>(); }
