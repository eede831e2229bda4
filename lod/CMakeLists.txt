sough_part(sough_lod FOLDERS error detail camera occlusion stream view viewer query tick session local NEEDS sough_rules)

# Its loops over whole tracks are worth vectorising at any length.
set_source_files_properties(detail/wood_encoder.c PROPERTIES COMPILE_OPTIONS "-O3;-fno-trapping-math")

# So are the loops over a map's or a scan's trees, whose branches would otherwise be mispredicted.
set_source_files_properties(occlusion/blob_batch.c occlusion/blob_queue.c occlusion/occlusion_map.c view/scan.c
                            PROPERTIES COMPILE_OPTIONS "-O3;-fno-trapping-math")
