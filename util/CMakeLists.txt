pkg_check_modules(ICU REQUIRED IMPORTED_TARGET GLOBAL icu-i18n icu-uc)
sough_part(sough_args FOLDERS args NEEDS sough_proto)
sough_part(sough_text FOLDERS text NEEDS sough_proto PkgConfig::ICU)
sough_part(sough_pool FOLDERS pool NEEDS sough_proto Threads::Threads)
