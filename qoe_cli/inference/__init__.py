"""What further fits say of a chosen model: its intervals, its observers' scales, and whether it found structure."""
