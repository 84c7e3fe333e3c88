"""The images and datasets that the tests make for themselves."""
