sough_part(sough_proto FOLDERS base pose NEEDS m)
sough_part(sough_args FOLDERS args NEEDS sough_proto)
