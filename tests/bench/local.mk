UNIT_TESTS += tests/bench/test_sampler
tests_bench_test_sampler_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_bench_test_sampler_LDADD = bench/libmeasure.a $(UNIT_LINK)
