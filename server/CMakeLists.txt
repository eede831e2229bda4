sough_part(sough_pool FOLDERS pool NEEDS sough_proto Threads::Threads)
