include bench/cuda/local.mk
