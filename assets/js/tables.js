// The row grid, which fetches only what is in sight.

const tables = {
  // What each grid was last given.
  given: new WeakMap(),
  timer: 0,

  async api(id) {
    return until(() => {
      try {
        return document.querySelector(`#${id} .ag-root`) && dash_ag_grid.getApi(id);
      } catch {
        return null; // The grid's code is still loading.
      }
    });
  },

  // Refilling the grid takes longer than a slider step, so it follows at its own pace.
  showRows(table, query) {
    this.next = { table, query, page: address.page };
    this.timer ||= setTimeout(async () => {
      const api = await this.api("rows");
      this.timer = 0;
      if (api && this.next.page === address.page) this.fill(api, this.next);
    }, 120);
  },

  fill(api, { table, query, page }) {
    const before = this.given.get(api);
    if (before?.of === table.of) return;
    this.given.set(api, table);
    if (JSON.stringify(before?.columns) !== JSON.stringify(table.columns)) {
      api.setGridOption("datasource", undefined);
      api.setGridOption("columnDefs", table.columns.map((...each) => this.column(table, ...each)));
    }
    api.setGridOption("datasource", {
      async getRows({ startRow, endRow, sortModel: [by], successCallback, failCallback }) {
        if (!table.count) return successCallback([], 0);
        const sort = by && (by.sort === "desc" ? "-" : "") + by.colId;
        if (sort && sort !== table.sort) {
          address.change({ sort: (table.sort = sort) });
          if (parts.shown) parts.painted({ ...parts.shown, sort });
        }
        const request = { query: { ...query, ...(sort && { sort }) }, start: startRow, stop: endRow };
        await post(`${page}/rows`, request).then((rows) => successCallback(rows, table.count), failCallback);
      },
    });
  },

  // Cells are found by position: the grid would read a dot in a column's name as a path.
  column(table, { title, name, number, sorts, letters = 0, flex }, position) {
    const value = ({ data }) => data?.[position];
    const width = Math.min(7.6 * Math.max(title.length + (sorts ? 3 : 0), letters, 6) + 26, 420);
    return {
      colId: name,
      headerName: title,
      valueGetter: value,
      tooltipValueGetter: number ? undefined : value,
      type: number ? "numericColumn" : undefined,
      sortable: sorts,
      sortingOrder: ["desc", "asc"],
      sort: { [name]: "asc", [`-${name}`]: "desc" }[table.sort] ?? null,
      suppressMovable: true,
      ...(flex ? { flex, minWidth: width } : { width }),
    };
  },
};
