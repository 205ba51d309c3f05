# The programs, with their desktop files, man pages, completions, manual and licences.

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME programs)
set(staged ${CMAKE_CURRENT_BINARY_DIR}/programs)
set(programs h5prism-cli)
if(H5PRISM_WINDOW)
    list(APPEND programs h5prism)
    set(resources ${PROJECT_SOURCE_DIR}/resources)
    install(FILES ${resources}/h5prism.desktop DESTINATION ${CMAKE_INSTALL_DATADIR}/applications)
    install(FILES ${resources}/h5prism.svg DESTINATION ${CMAKE_INSTALL_DATADIR}/icons/hicolor/scalable/apps)
    install(FILES ${resources}/h5prism-mime.xml DESTINATION ${CMAKE_INSTALL_DATADIR}/mime/packages
        RENAME h5prism.xml)
endif()
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md TYPE DOC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs TYPE DOC)

install(CODE "set(bin [[${CMAKE_RUNTIME_OUTPUT_DIRECTORY}]])\nset(staged [[${staged}]])\nset(window ${H5PRISM_WINDOW})")
install(SCRIPT stage_help.cmake)
install(DIRECTORY ${staged}/man/ TYPE MAN)
install(DIRECTORY ${staged}/completion/ TYPE DATA)

# pocketfft's code is in the programs, and its licence is the comment that opens its header.
file(READ ${H5PRISM_pocketfft_HEADERS}/pocketfft_hdronly.h pocketfft LIMIT 8000)
string(FIND "${pocketfft}" "*/" end)
math(EXPR length "${end} - 3")
string(SUBSTRING "${pocketfft}" 3 ${length} pocketfft)
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/pocketfft/LICENSE "${pocketfft}")
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/pocketfft/LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR}/licenses/pocketfft)

if(H5PRISM_CARRY_FROM)
    # Conda packages whose code is compiled or linked into the programs.
    set(built_in cli11 nlohmann_json)
    if(H5PRISM_GPU STREQUAL CUDA)
        list(APPEND built_in cuda-cudart-static_linux-64)
    endif()
    install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY
        COMMAND [[${H5PRISM_CARRY_FROM}/bin/python3]] [[${CMAKE_CURRENT_SOURCE_DIR}/carry.py]]
            [[${H5PRISM_CARRY_FROM}]] [[${CMAKE_RUNTIME_OUTPUT_DIRECTORY}]] [[${staged}/carried]]
            --strip [[${CMAKE_STRIP}]] --programs ${programs} --built-in ${built_in})")
    install(DIRECTORY ${staged}/carried/ DESTINATION . USE_SOURCE_PERMISSIONS)
else()
    set_target_properties(${programs} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
    install(TARGETS ${programs})
    # These have only headers, so the programs hold their code.
    foreach(package libcli11-dev nlohmann-json3-dev)
        install(FILES /usr/share/doc/${package}/copyright DESTINATION ${CMAKE_INSTALL_DOCDIR}/licenses/${package}
            OPTIONAL)
    endforeach()
endif()
