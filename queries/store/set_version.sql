update format set version = $version
