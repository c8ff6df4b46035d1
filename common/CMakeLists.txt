add_library(gpupool_common STATIC
  arena.c
  buf.c
  csv_reader.c
  csv_writer.c
  error.c
  file.c
  magnitude.c
  memory.c
  money.c
  spelling.c
  text_file.c
  timestamp.c
  typed.c
  typed_time.c
  utf8.c
  usage.c
)
target_include_directories(gpupool_common PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(gpupool_common PUBLIC m PRIVATE ${CSV_LIBRARY})
