# Run while installing: points the installed `unit` at the programs in `bindir`.
get_filename_component(prefix "${CMAKE_INSTALL_PREFIX}/" ABSOLUTE)
get_filename_component(bindir "${bindir}" ABSOLUTE BASE_DIR "${prefix}")
set(installed "$ENV{DESTDIR}${prefix}/lib/systemd/system/${unit}")

set(quote "")
if(bindir MATCHES " ")
  set(quote "\"")
endif()
string(REPLACE "%" "%%" bindir "${bindir}")
file(READ "${installed}" text)
string(REGEX REPLACE "=/usr/bin/(gpupool[a-z-]*)" "=${quote}${bindir}/\\1${quote}" text "${text}")
file(WRITE "${installed}" "${text}")
