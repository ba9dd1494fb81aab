NVCC = /usr/local/cuda/bin/nvcc
NVCCFLAGS = -O3 -std=c++14 -gencode arch=compute_80,code=sm_80 -Xcompiler -Wall,-fPIC -Isrc -MMD
CXXFLAGS = -O2 -std=c++11 -Isrc -I/usr/local/cuda/include

test: test_sum test_scale
	./test_scale
	./test_sum

%.o: src/%.cu
	$(NVCC) $(NVCCFLAGS) -c $< -o $@

libsum.a: sum.o
	$(AR) rcs $@ $^

libscale.so: scale.o
	$(NVCC) -shared $^ -o $@

test_sum: tests/test_sum.cpp libsum.a
	$(CXX) $(CXXFLAGS) $^ -L/usr/local/cuda/lib64 -lcudart -o $@

test_scale: tests/test_scale.cu libscale.so
	$(NVCC) $(NVCCFLAGS) $< -L. -lscale -Xlinker -rpath,. -o $@

-include *.d
