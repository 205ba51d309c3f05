set(CMAKE_AUTOMOC ON)
h5prism_library(ui)
target_link_libraries(h5prism_ui PUBLIC h5prism_protocol Qt6::Widgets PRIVATE Qt6::Charts Qt6::Svg)
target_precompile_headers(h5prism_ui PRIVATE <QtWidgets> <functional> <memory> <optional> <string> <vector>)

# A folder's files are compiled as one, to share Qt's templates. So their private names must differ.
set_target_properties(h5prism_ui PROPERTIES
    UNITY_BUILD ${H5PRISM_UNITY} UNITY_BUILD_MODE GROUP UNITY_BUILD_RELOCATABLE ON)
get_target_property(sources h5prism_ui SOURCES)
foreach(source ${sources})
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
endforeach()
