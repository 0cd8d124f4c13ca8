"""Runs cases on a subject, has them judged, and keeps the score."""
