"""Reading a DLPack capsule without any framework."""

import ctypes

_get_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
_get_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def capsule_name(capsule):
    return _get_name(capsule).decode()


def address_of(tensor):
    """Where a native tensor's first element is: the first word of the old kind of capsule."""
    capsule = tensor.__dlpack__(stream=-1 if tensor.device.startswith("cuda") else None)
    return ctypes.c_void_p.from_address(_get_pointer(capsule, b"dltensor")).value


def flags_of(capsule):
    """They follow the version, the owner and the deleter."""
    return ctypes.c_uint64.from_address(_get_pointer(capsule, b"dltensor_versioned") + 24).value
