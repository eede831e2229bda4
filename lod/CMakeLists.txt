sough_part(sough_lod FOLDERS detail view tick NEEDS sough_sim sough_wire)
