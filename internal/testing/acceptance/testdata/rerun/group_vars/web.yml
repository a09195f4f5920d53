flavour: sweet
