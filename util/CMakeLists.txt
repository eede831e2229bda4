sough_part(sough_args FOLDERS args NEEDS sough_proto)
sough_part(sough_text FOLDERS text NEEDS sough_proto)
sough_part(sough_pool FOLDERS pool NEEDS sough_proto Threads::Threads)
