<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-skewscope">
    <comment>Skewscope audit</comment>
    <sub-class-of type="application/zip"/>
    <icon name="skewscope"/>
    <glob pattern="*.skewscope"/>
  </mime-type>
</mime-info>
