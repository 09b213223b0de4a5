COMMAND_TESTS += tests/report/config.bats tests/report/page.bats tests/report/report.bats
EXTRA_DIST += tests/report/overlaps.py tests/report/page_probe.js tests/report/report.bash \
	tests/report/simulate.py
