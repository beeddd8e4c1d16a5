"""Assembly of frames from scanned data: their times, ids, plane and box."""
