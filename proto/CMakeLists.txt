sough_part(sough_proto FOLDERS base pose NEEDS m)
