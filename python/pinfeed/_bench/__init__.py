"""`pinfeed bench`: its flags, and the contenders that run in Python. C++ measures them."""
