base: 1
