<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-hdf5">
    <comment>HDF5 file</comment>
    <magic priority="60">
      <match type="string" offset="0" value="\211HDF\r\n\032\n"/>
    </magic>
    <glob pattern="*.h5" weight="60"/>
    <glob pattern="*.hdf5" weight="60"/>
  </mime-type>
  <mime-type type="application/x-nexus">
    <comment>NeXus file</comment>
    <sub-class-of type="application/x-hdf5"/>
    <glob pattern="*.nxs"/>
  </mime-type>
  <mime-type type="application/x-netcdf">
    <glob pattern="*.nc"/>
    <glob pattern="*.nc4"/>
  </mime-type>
  <mime-type type="application/x-h5prism-state">
    <comment>h5prism state</comment>
    <sub-class-of type="application/json"/>
    <glob pattern="*.h5prism"/>
  </mime-type>
</mime-info>
