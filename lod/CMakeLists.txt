sough_part(sough_lod FOLDERS error detail camera stream view tick NEEDS sough_rules)
