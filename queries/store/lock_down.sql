set allowed_configs = ['TimeZone'];
set allowed_directories = $allowed::varchar[];
set enable_external_access = false;
set lock_configuration = true
