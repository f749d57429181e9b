name: napari-moldrestore
display_name: MoldRestore
categories: [Image Processing, Segmentation, IO, Visualization]
contributions:
  commands:
    - id: napari-moldrestore.dock
      title: Mold restoration
      python_name: napari_moldrestore.gui.dock:Dock
    - id: napari-moldrestore.read
      title: Open a scan or saved work
      python_name: napari_moldrestore.gui.reader:get_reader
    - id: napari-moldrestore.write_scan
      title: Save a scan as ENVI
      python_name: napari_moldrestore.gui.writer:write_scan
    - id: napari-moldrestore.write_map
      title: Save a mask as ENVI
      python_name: napari_moldrestore.gui.writer:write_map
  readers:
    - command: napari-moldrestore.read
      # No folders: napari cannot tell ours from others, and would find two readers for each. The dock takes them.
      filename_patterns:
        ["*.hdr", "*.moldwork", "*.img", "*.dat", "*.hyspex", "*.raw", "*.bin", "*.bsq", "*.bil", "*.bip", "*.cube",
         "*.float", "*.envi", "*.mat", "moldrestore://sample"]
  writers:
    - command: napari-moldrestore.write_scan
      display_name: ENVI scan
      layer_types: [image]
      filename_extensions: [.hdr]
    - command: napari-moldrestore.write_map
      display_name: ENVI mask
      layer_types: [labels]
      filename_extensions: [.hdr]
  sample_data:
    - key: sample
      display_name: Moldy silk painting (synthetic)
      uri: moldrestore://sample
      reader_plugin: napari-moldrestore
  widgets:
    - command: napari-moldrestore.dock
      display_name: Mold restoration
