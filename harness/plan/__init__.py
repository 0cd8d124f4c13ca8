"""What the user asked for, and the tests that it comes to. Nothing here needs a device."""
