<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-gnnscope-workspace">
    <comment>gnnscope workspace</comment>
    <sub-class-of type="application/vnd.sqlite3"/>
    <icon name="gnnscope"/>
    <glob pattern="*.gnnscope"/>
    <magic priority="60">
      <match type="string" offset="0" value="SQLite format 3">
        <match type="string" offset="68" value="GNNS"/>
      </match>
    </magic>
  </mime-type>
  <mime-type type="text/x-gnnscope-model">
    <comment>gnnscope model</comment>
    <sub-class-of type="text/plain"/>
    <glob pattern="*.gnn"/>
  </mime-type>
</mime-info>
