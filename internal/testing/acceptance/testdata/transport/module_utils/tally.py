"""State that is set as this is imported, and that no other task may see."""

import os

FOUND_ON_IMPORT = sorted(os.listdir(os.environ["LAB_DIR"] + "/work"))
CALLS: "list[int]" = []
LEFT_OPEN: "list[object]" = []
