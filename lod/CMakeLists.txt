sough_part(sough_lod FOLDERS error detail camera occlusion stream view viewer query tick session NEEDS sough_rules)
