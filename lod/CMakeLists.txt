sough_part(sough_lod FOLDERS rules detail view tick NEEDS sough_sim sough_wire)
