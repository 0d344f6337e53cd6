// The row grid, which fetches only what is in sight. In a table of patterns, each row ends with
// its identity and its marks.

const tables = {
  // What each grid was last given, and the query that its rows are asked for with.
  given: new WeakMap(),
  timer: 0,

  async api(id) {
    return until(() => {
      try {
        const api = document.querySelector(`#${id} .ag-root`) && dash_ag_grid.getApi(id);
        // Once the grid is ready, Dash gives it a source of rows, which would replace ours.
        return api && (api.getGridOption("rowModelType") !== "infinite" || api.getGridOption("datasource")) && api;
      } catch {
        return null; // The grid's code is still loading.
      }
    });
  },

  // Refilling the grid takes longer than a slider step, so under a slider it follows at its own pace.
  showRows(table, query) {
    this.next = { table, query, page: address.page };
    const isTyping = document.activeElement.closest(".patterns");
    this.timer ||= setTimeout(async () => {
      const api = await this.api("rows");
      this.timer = 0;
      if (api && this.next.page === address.page) this.fill(api, this.next);
    }, isTyping ? 0 : 120);
  },

  fill(api, shown) {
    const { table } = shown;
    const before = this.given.get(api)?.table;
    this.given.set(api, shown);
    if (!before && table.marks) patterns.wire(api);
    if (before?.of !== table.of) return this.refill(api, table, before);
    if (String(before.marks) !== String(table.marks)) {
      // The rows stay where they were scrolled to.
      api.setRowCount(table.count, true);
      api.refreshInfiniteCache();
    }
    if (table.marks) patterns.markPicked(api);
  },

  refill(api, table, before) {
    if (JSON.stringify(before?.columns) !== JSON.stringify(table.columns)) {
      const columns = table.columns.map((...each) => this.column(table, ...each));
      api.setGridOption("datasource", undefined);
      api.setGridOption("columnDefs", table.marks ? [patterns.starColumn, ...columns] : columns);
    }
    let sorted = table.sort;
    const getRows = async ({ startRow, endRow, sortModel: [by], successCallback, failCallback }) => {
      const { table: { count }, query, page } = this.given.get(api);
      if (!count) return successCallback([], 0);
      const sort = by && (by.sort === "desc" ? "-" : "") + by.colId;
      if (sort && sort !== sorted) gate.set({ sort: (sorted = sort) });
      const request = { query: { ...query, ...(sort && { sort }) }, start: startRow, stop: endRow };
      await post(`${page}/rows`, request).then((rows) => successCallback(rows, count), failCallback);
      if (table.marks && !api.isDestroyed()) patterns.markPicked(api);
    };
    api.setGridOption("datasource", { getRows });
  },

  // Cells are found by position: the grid would read a dot in a column's name as a path.
  column(table, { title, name, number, sorts, letters = 0, flex, hint }, position) {
    const value = ({ data }) => data?.[position];
    const wraps = sorts && title.length > 11 && title.includes(" ");
    // A heading has room for two lines, and may be a group's long name.
    const breaks = [...title.matchAll(/ /g)].map(({ index }) => Math.max(index, title.length - index - 1));
    const heading = wraps ? Math.min(...breaks, 22) : title.length;
    // A table of patterns is set tighter, to leave room for the items.
    const [arrow, padding] = table.marks ? [16, 18] : [22, 26];
    const width = Math.min(Math.max(7.6 * heading + (sorts ? arrow : 0), 7.6 * letters, 46) + padding, 420);
    return {
      colId: name,
      headerName: title,
      headerTooltip: hint,
      wrapHeaderText: wraps,
      valueGetter: value,
      ...(flex && table.marks && { cellClass: "items" }),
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
