# waveport sets WAVEPORT_BACKEND for the commands that it runs.
ifeq ($(WAVEPORT_BACKEND),cuda)
COMPILE ?= nvcc -arch=native
else
# ROCm 6 has __shfl_sync only on request.
COMPILE ?= hipcc -x hip -DHIP_ENABLE_WARP_SYNC_BUILTINS
endif

.PHONY: test
test:
	mkdir -p build
	$(COMPILE) -O2 -std=c++17 quantize.cu test_quantize.cu -o build/test_quantize $(LDLIBS)
	build/test_quantize
