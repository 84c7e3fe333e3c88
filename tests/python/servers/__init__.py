"""Servers on 127.0.0.1 for the tests of URLs. conftest.py has their fixtures.

nginx.url(path)                a file under pytest's temporary folder, over HTTP or HTTPS
bucket.put(key, content)       a new bucket of SeaweedFS; gives the object's s3:// URL
proxy(nginx), proxy(bucket)    stands before either: records requests, and adds faults.py's
"""
