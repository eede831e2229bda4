sough_part(sough_lod FOLDERS error detail camera stream view viewer query tick session NEEDS sough_rules)
