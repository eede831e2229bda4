sough_part(sough_sim FOLDERS . model read mesh wind tree world NEEDS sough_proto)
