"""The contenders of `pinfeed bench` that run in Python. The measuring core is in C++."""
