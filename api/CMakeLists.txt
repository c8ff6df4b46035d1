add_library(gpupool_api STATIC
  accelerator_json.c
  checkpoint.c
  digest.c
  document.c
  estimate_json.c
  estimate_query.c
  evidence.c
  fields.c
  hash.c
  json_text.c
  key.c
  key_file.c
  merkle.c
  problem.c
  programme_applications.c
  programme_estimates.c
  programme_json.c
  programme_registration.c
  programme_quotas.c
  programme_reservations.c
  proof_json.c
  sheet.c
  sheet_columns.c
  signature_base.c
  signature_check.c
  signature_component.c
  signature_sign.c
  structured_parse.c
  structured_write.c
  value.c
)
target_link_libraries(gpupool_api PUBLIC gpupool_policy PkgConfig::jansson PkgConfig::nettle
                                         PkgConfig::sodium)
gpupool_embed(gpupool_api programme_default ${PROJECT_SOURCE_DIR}/policy/programmes/indiaai.json)
gpupool_embed(gpupool_api accelerator_catalogue ${PROJECT_SOURCE_DIR}/policy/accelerators.json)
