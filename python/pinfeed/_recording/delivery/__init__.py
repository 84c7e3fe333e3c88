"""A recorded batch's way from a worker, through the native loader, to the loop."""
