# What is installed beside the program.

add_executable(pgsluice_describe EXCLUDE_FROM_ALL packaging/describe.cpp)
target_link_libraries(pgsluice_describe PRIVATE shipper)
add_custom_command(OUTPUT ${generated}/pgsluice.1 ${generated}/pgsluice.bash
  COMMAND pgsluice_describe man > ${generated}/pgsluice.1
  COMMAND pgsluice_describe bash > ${generated}/pgsluice.bash
  DEPENDS pgsluice_describe VERBATIM)
add_custom_target(pgsluice_help ALL DEPENDS ${generated}/pgsluice.1 ${generated}/pgsluice.bash)
install(FILES ${generated}/pgsluice.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${generated}/pgsluice.bash RENAME pgsluice
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)

function(install_unit name config)
  configure_file(packaging/pgsluice.service.in ${generated}/${name} @ONLY)
  install(FILES ${generated}/${name} DESTINATION lib/systemd/system)
endfunction()
install_unit(pgsluice.service pgsluice)
install_unit(pgsluice@.service %i)
install(FILES packaging/pgsluice.sysusers RENAME pgsluice.conf DESTINATION lib/sysusers.d)

install(DIRECTORY docs/ TYPE DOC)
install(FILES CHANGELOG.md TYPE DOC)
install(DIRECTORY lua/ DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples)
install(FILES packaging/pgsluice.toml DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples)
install(DIRECTORY packaging/monitoring TYPE DOC)
