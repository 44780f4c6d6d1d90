set TimeZone = $zone
