"""The stored formats: what they hold, and how they are read and upgraded."""
