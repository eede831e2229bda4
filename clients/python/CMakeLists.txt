# What pip puts beside the package's own files. A wheel can hold no links, so the libraries lose their versions.
install(TARGETS sough_cli DESTINATION sough COMPONENT python EXCLUDE_FROM_ALL)
install(PROGRAMS $<TARGET_FILE:sough_shared> DESTINATION sough RENAME libsough.so COMPONENT python EXCLUDE_FROM_ALL)
install(PROGRAMS $<TARGET_FILE:sough_core_shared> DESTINATION sough RENAME libsough_core.so COMPONENT python
        EXCLUDE_FROM_ALL)
