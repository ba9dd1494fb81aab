CUDA_HOME ?= $(dir $(shell which nvcc))..
NVCC ?= nvcc
NVCCFLAGS = -O1 -arch=sm_80 -Xcompiler -fPIC,-Wall -Iinclude -DLIMIT=20

app: main.o count.o
	$(NVCC) $^ -L$(CUDA_HOME)/lib64 -lcudart -o $@

main.o: src/main.cpp
	g++ -Iinclude -I$(CUDA_HOME)/include -c $< -o $@

count.o: src/count.cu
	@$(NVCC) $(NVCCFLAGS) -lineinfo -c $< -o $@

test: app
	./app
