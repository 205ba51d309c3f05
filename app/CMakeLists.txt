add_subdirectory(cli)
if(H5PRISM_WINDOW)
    add_subdirectory(window)
endif()
