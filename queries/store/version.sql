select version from format
